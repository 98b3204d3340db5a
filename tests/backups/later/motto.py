"""What a later release might do: change a table and its rows."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("graphs", "0001_initial")]
    operations = [
        migrations.RunSQL(
            ["ALTER TABLE graphs_team ADD motto text", "UPDATE graphs_team SET motto = name"],
            ["ALTER TABLE graphs_team DROP motto"],
        )
    ]
