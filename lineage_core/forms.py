from django import forms

from lineage_core import limits
from lineage_core.roles import Role


class TokenForm(forms.Form):
    name = forms.CharField(max_length=limits.NAME_LENGTH)
    role = forms.ChoiceField(choices=Role.choices, initial=Role.PIPELINE)
