import django.contrib.auth.models
import django.contrib.auth.validators
import django.db.models.functions.text
import django.utils.timezone
import uuid
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('auth', '0012_alter_user_first_name_max_length'),
    ]

    operations = [
        migrations.CreateModel(
            name='AuditEntry',
            fields=[
                ('number', models.PositiveBigIntegerField(help_text='From 1, with no gaps.', primary_key=True, serialize=False)),
                ('at', models.DateTimeField()),
                ('actor', models.TextField()),
                ('action', models.CharField(max_length=64)),
                ('subject', models.TextField()),
                ('incident', models.PositiveBigIntegerField(db_index=True, null=True)),
                ('reason', models.TextField(default='')),
                ('details', models.JSONField(default=dict)),
                ('digest', models.CharField(help_text='Of this entry and all before it.', max_length=64)),
            ],
            options={
                'verbose_name_plural': 'audit entries',
                'ordering': ['number'],
            },
        ),
        migrations.CreateModel(
            name='SignInAttempt',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('counter', models.CharField(db_index=True, help_text='A keyed hash.', max_length=64)),
                ('at', models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name='Worker',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('name', models.TextField(help_text='Its host and process id.')),
                ('started_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('seen_at', models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name='Tally',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('task', models.CharField(max_length=200)),
                ('outcome', models.CharField(max_length=16)),
                ('within', models.FloatField(help_text='The upper bound of their durations, in seconds.')),
                ('count', models.PositiveBigIntegerField(default=0)),
                ('seconds', models.FloatField(default=0)),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('task', 'outcome', 'within'), name='tallied_once')],
            },
        ),
        migrations.CreateModel(
            name='Token',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('role', models.CharField(choices=[('viewer', 'Viewer'), ('pipeline', 'Pipeline'), ('responder', 'Responder'), ('admin', 'Admin')], max_length=16)),
                ('digest', models.CharField(help_text='SHA-256 of the secret.', max_length=64, unique=True)),
                ('namespaces', models.JSONField(default=list, help_text='Where it is valid. Empty: everywhere.')),
                ('created_by', models.TextField()),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('last_used_at', models.DateTimeField(null=True)),
                ('expires_at', models.DateTimeField(null=True)),
                ('revoked_at', models.DateTimeField(null=True)),
            ],
            options={
                'constraints': [models.CheckConstraint(condition=models.Q(('role__in', ['viewer', 'pipeline', 'responder', 'admin'])), name='token_role_known'), models.CheckConstraint(condition=models.Q(models.Q(('role', 'admin'), _negated=True), ('namespaces', []), _connector='OR'), name='token_admin_unlimited')],
            },
        ),
        migrations.CreateModel(
            name='Work',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('task', models.CharField(help_text='The module and name of its function.', max_length=200)),
                ('arguments', models.JSONField(default=dict)),
                ('status', models.CharField(choices=[('queued', 'Queued'), ('running', 'Running'), ('done', 'Done'), ('failed', 'Failed')], default='queued', max_length=8)),
                ('attempts', models.PositiveIntegerField(default=0, help_text='Those that count against it.')),
                ('claims', models.PositiveIntegerField(default=0, help_text='Only grows, and so names a lease.')),
                ('worker', models.TextField(default='', help_text='The process that claimed it last.')),
                ('step', models.TextField(default='', help_text='What it is doing now, in words.')),
                ('fraction', models.FloatField(default=0)),
                ('error', models.JSONField(help_text='For whoever asked for the work.', null=True)),
                ('failure', models.TextField(default='', help_text='For admins: what broke its last attempt.')),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('due_at', models.DateTimeField(default=django.utils.timezone.now, help_text='Workers leave it until then.')),
                ('leased_until', models.DateTimeField(null=True)),
                ('finished_at', models.DateTimeField(null=True)),
                ('parked_at', models.DateTimeField(null=True)),
            ],
            options={
                'indexes': [models.Index(fields=['status', 'task', 'due_at'], name='work_by_status'), models.Index(fields=['task', '-created_at'], name='work_newest_of_task'), models.Index(condition=models.Q(('parked_at__isnull', False)), fields=['parked_at'], name='work_parked')],
            },
        ),
        migrations.CreateModel(
            name='User',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('password', models.CharField(max_length=128, verbose_name='password')),
                ('last_login', models.DateTimeField(blank=True, null=True, verbose_name='last login')),
                ('is_superuser', models.BooleanField(default=False, help_text='Designates that this user has all permissions without explicitly assigning them.', verbose_name='superuser status')),
                ('username', models.CharField(error_messages={'unique': 'A user with that username already exists.'}, help_text='Required. 150 characters or fewer. Letters, digits and @/./+/-/_ only.', max_length=150, unique=True, validators=[django.contrib.auth.validators.UnicodeUsernameValidator()], verbose_name='username')),
                ('first_name', models.CharField(blank=True, max_length=150, verbose_name='first name')),
                ('last_name', models.CharField(blank=True, max_length=150, verbose_name='last name')),
                ('email', models.EmailField(blank=True, max_length=254, verbose_name='email address')),
                ('is_staff', models.BooleanField(default=False, help_text='Designates whether the user can log into this admin site.', verbose_name='staff status')),
                ('is_active', models.BooleanField(default=True, help_text='Designates whether this user should be treated as active. Unselect this instead of deleting accounts.', verbose_name='active')),
                ('date_joined', models.DateTimeField(default=django.utils.timezone.now, verbose_name='date joined')),
                ('role', models.CharField(choices=[('viewer', 'Viewer'), ('pipeline', 'Pipeline'), ('responder', 'Responder'), ('admin', 'Admin')], default='viewer', max_length=16)),
                ('role_from_groups', models.BooleanField(default=False, help_text='Set anew at each sign-on.')),
                ('namespaces', models.JSONField(blank=True, default=list, help_text='Whose rows they may read. Empty: those of all.')),
                ('session_epoch', models.PositiveIntegerField(default=0, help_text='Counted up to end them all.')),
                ('link_digest', models.CharField(db_index=True, default='', max_length=64)),
                ('link_expires_at', models.DateTimeField(null=True)),
                ('link_direct', models.BooleanField(default=False, help_text='Opening it is enough to sign in.')),
                ('issuer', models.TextField(default='', help_text='Of their account at a sign-on provider.')),
                ('subject', models.TextField(default='', help_text="The provider's lasting id for them.")),
                ('groups', models.ManyToManyField(blank=True, help_text='The groups this user belongs to. A user will get all permissions granted to each of their groups.', related_name='user_set', related_query_name='user', to='auth.group', verbose_name='groups')),
                ('user_permissions', models.ManyToManyField(blank=True, help_text='Specific permissions for this user.', related_name='user_set', related_query_name='user', to='auth.permission', verbose_name='user permissions')),
            ],
            options={
                'constraints': [models.CheckConstraint(condition=models.Q(('role__in', ['viewer', 'pipeline', 'responder', 'admin'])), name='user_role_known'), models.CheckConstraint(condition=models.Q(models.Q(('role', 'admin'), _negated=True), ('namespaces', []), _connector='OR'), name='user_admin_unlimited'), models.CheckConstraint(condition=models.Q(('username', django.db.models.functions.text.Lower('username'))), name='user_name_lower_case'), models.UniqueConstraint(condition=models.Q(('subject', ''), _negated=True), fields=('issuer', 'subject'), name='user_signs_on')],
            },
            managers=[
                ('objects', django.contrib.auth.models.UserManager()),
            ],
        ),
    ]
