import django.db.models.deletion
import django.utils.timezone
import uuid
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('graphs', '0001_initial'),
        ('lineage_core', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='BlindSpot',
            fields=[
                ('id', models.UUIDField(help_text='Follows from its kind and its subject.', primary_key=True, serialize=False)),
                ('kind', models.CharField(max_length=32)),
                ('digest', models.UUIDField(help_text='Of what a refresh writes, so that it writes only changes.')),
                ('first_seen_at', models.DateTimeField()),
                ('namespace', models.TextField()),
                ('subject', models.TextField()),
                ('path', models.TextField()),
                ('team', models.TextField()),
                ('criticality', models.CharField(choices=[('low', 'Low'), ('medium', 'Medium'), ('high', 'High'), ('critical', 'Critical')], max_length=8)),
                ('outward', models.BooleanField(help_text='Its data leaves the pipelines.')),
                ('rank', models.PositiveSmallIntegerField()),
                ('missing', models.TextField()),
                ('fix', models.TextField()),
                ('fix_path', models.TextField()),
                ('send', models.TextField(help_text='What a pipeline is to send or run.')),
                ('accepted_at', models.DateTimeField(null=True)),
                ('accepted_by', models.TextField(default='')),
                ('reason', models.TextField(default='')),
            ],
        ),
        migrations.CreateModel(
            name='CommandTemplate',
            fields=[
                ('job', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='graphs.job')),
                ('text', models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name='GateAsk',
            fields=[
                ('dataset', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='graphs.dataset')),
                ('at', models.DateTimeField()),
                ('log_only', models.BooleanField(help_text='It publishes whatever the answer.')),
            ],
        ),
        migrations.CreateModel(
            name='Incident',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('title', models.TextField()),
                ('severity', models.CharField(choices=[('low', 'Low'), ('medium', 'Medium'), ('high', 'High'), ('critical', 'Critical')], max_length=8)),
                ('opened_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('opened_by', models.TextField()),
                ('acknowledged_at', models.DateTimeField(null=True)),
                ('acknowledged_by', models.TextField(default='')),
                ('closed_at', models.DateTimeField(null=True)),
                ('outcome', models.CharField(blank=True, choices=[('fixed', 'Fixed: the data has been put right'), ('expected', 'Expected: the data was right after all'), ('unrecoverable', 'Unrecoverable: the data cannot be put right')], db_index=True, max_length=16)),
                ('pausing_all', models.TextField(default='', help_text='The reason, while whatever turns up downstream is to be paused too.')),
                ('pausing_all_since', models.DateTimeField(null=True)),
                ('quoting_erased', models.JSONField(default=list, help_text='The numbers of its audit entries that quote an erased cell.')),
                ('assignee', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Inspection',
            fields=[
                ('kind', models.CharField(max_length=32, primary_key=True, serialize=False)),
                ('at', models.DateTimeField(help_text='The start of the last refresh that it passed.', null=True)),
                ('datasets', models.PositiveBigIntegerField(default=0, help_text='How many there then were.')),
                ('examined', models.PositiveBigIntegerField(default=0)),
                ('complete', models.BooleanField(default=True, help_text='False: a walk reached its limit.')),
                ('failed', models.BooleanField(default=False, help_text='Since `at`.')),
            ],
        ),
        migrations.CreateModel(
            name='Policy',
            fields=[
                ('job', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='graphs.job')),
                ('on_finding', models.CharField(choices=[('list', 'List it in the inbox'), ('open', 'Also open an incident'), ('pause', 'Also open an incident, and pause what is downstream')], default='list', max_length=8)),
                ('references', models.JSONField(default=list, help_text='The periods that are pinned.')),
            ],
        ),
        migrations.CreateModel(
            name='Webhook',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('label', models.TextField()),
                ('url', models.TextField(help_text='It may hold a secret, and is never shown.')),
                ('secret', models.TextField(help_text='Signs each call. It is shown once.')),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.CreateModel(
            name='ChangePlan',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('column', models.TextField(blank=True, help_text='Blank for all of the dataset.')),
                ('column_was_known', models.BooleanField(default=False, help_text='When the plan was saved.')),
                ('kind', models.CharField(choices=[('rename', 'Rename'), ('drop', 'Drop'), ('type', 'Change the type of'), ('unit', 'Change the unit of'), ('meaning', 'Change the meaning of')], max_length=8)),
                ('note', models.TextField(blank=True)),
                ('saved_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('saved_by', models.TextField()),
                ('state', models.CharField(choices=[('open', 'Open'), ('finished', 'Finished'), ('dropped', 'Dropped')], default='open', max_length=8)),
                ('closed_at', models.DateTimeField(null=True)),
                ('closed_by', models.TextField(default='')),
                ('reason', models.TextField(default='')),
                ('last_survey', models.JSONField(help_text='What the graph said when it was closed.', null=True)),
                ('dataset', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='graphs.dataset')),
            ],
        ),
        migrations.CreateModel(
            name='Check',
            fields=[
                ('run', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='graphs.run')),
                ('checked', models.PositiveIntegerField()),
                ('off', models.PositiveIntegerField()),
                ('unchecked', models.PositiveIntegerField(help_text='With no baseline, or past the limit.')),
                ('vouched', models.BooleanField(default=False, help_text='The run was healthy, so none was.')),
                ('baseline', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='graphs.run')),
            ],
        ),
        migrations.CreateModel(
            name='Comparison',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('result', models.JSONField(help_text='As triage.results describes it.', null=True)),
                ('baseline', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='graphs.run')),
                ('run', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='graphs.run')),
                ('work', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='lineage_core.work')),
            ],
        ),
        migrations.CreateModel(
            name='Destination',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('label', models.TextField()),
                ('url', models.TextField(help_text='An Apprise URL. It holds a secret, and is never shown.')),
                ('team', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='destinations', to='graphs.team')),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.CreateModel(
            name='Marking',
            fields=[
                ('incident', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, serialize=False, to='triage.incident')),
                ('revision', models.PositiveBigIntegerField(default=1, help_text='Counts what may move a mark.')),
                ('reached', models.PositiveBigIntegerField(default=0, help_text='The revision that they show.')),
                ('failed', models.BooleanField(default=False)),
                ('complete', models.BooleanField(default=True, help_text='False: the walk reached its limit.')),
                ('acyclic', models.BooleanField(default=True)),
                ('onset', models.DateTimeField(null=True)),
                ('unresolved', models.JSONField(default=list, help_text='Causes that match nothing recorded.')),
                ('links', models.JSONField(default=list, help_text='Between datasets: source, target, certain.')),
                ('served', models.JSONField(default=list, help_text='Each as triage.results.ServedOutput.')),
                ('served_basis', models.TextField(default='', help_text='A digest of what decides `served`.')),
            ],
        ),
        migrations.CreateModel(
            name='OutlineCopy',
            fields=[
                ('incident', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='triage.incident')),
                ('basis', models.TextField(help_text='While this stays the same, so does the outline.')),
                ('made_at', models.DateTimeField()),
                ('digest', models.CharField(max_length=64)),
                ('content', models.BinaryField(help_text='JSON, deflated.')),
            ],
        ),
        migrations.CreateModel(
            name='Clearance',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('actor', models.TextField()),
                ('reason', models.TextField()),
                ('dataset', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='graphs.dataset')),
                ('version', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='graphs.version')),
                ('incident', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='clearances', to='triage.incident')),
            ],
        ),
        migrations.CreateModel(
            name='Message',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('state', models.CharField(choices=[('sending', 'Sending'), ('delivered', 'Delivered'), ('failed', 'Failed')], default='sending', max_length=16)),
                ('attempts', models.PositiveIntegerField(default=0)),
                ('error', models.TextField(default='')),
                ('title', models.TextField()),
                ('body', models.TextField()),
                ('reached', models.JSONField(default=dict, help_text='Labels of the destinations, by their ids.')),
                ('incident', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='%(class)ss', to='triage.incident')),
                ('instead_of', models.OneToOneField(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='passed_on', to='triage.message')),
                ('team', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='messages', to='graphs.team')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Notice',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('dataset', models.TextField(help_text='Of the stage that the first finding names.')),
                ('kind', models.CharField(help_text='Blank if no cause was found.', max_length=16)),
                ('segment', models.JSONField(default=dict)),
                ('opened_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('dismissed_at', models.DateTimeField(null=True)),
                ('incident', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='triage.incident')),
                ('job', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='graphs.job')),
            ],
        ),
        migrations.CreateModel(
            name='Pause',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('actor', models.TextField()),
                ('reason', models.TextField()),
                ('paused_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('resumed_at', models.DateTimeField(null=True)),
                ('seen_at', models.DateTimeField(help_text='When the gate first refused a job.', null=True)),
                ('let_through', models.JSONField(default=list, help_text='When a pass or override was used.')),
                ('dataset', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='pauses', to='graphs.dataset')),
                ('incident', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='pauses', to='triage.incident')),
            ],
        ),
        migrations.CreateModel(
            name='Step',
            fields=[
                ('id', models.UUIDField(help_text='Follows from what is to be done.', primary_key=True, serialize=False)),
                ('position', models.PositiveIntegerField()),
                ('outputs', models.PositiveIntegerField()),
                ('done', models.BooleanField(default=False)),
                ('after', models.JSONField(default=list, help_text='Ids of the steps that a person copies from.')),
                ('ticked_at', models.DateTimeField(null=True)),
                ('ticked_by', models.TextField(default='')),
                ('reason', models.TextField(default='')),
                ('broken', models.ForeignKey(help_text='Its last suspect run.', null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='graphs.run')),
                ('dataset', models.ForeignKey(help_text='Its first.', on_delete=django.db.models.deletion.PROTECT, related_name='+', to='graphs.dataset')),
                ('incident', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='steps', to='triage.incident')),
                ('job', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='graphs.job')),
                ('repaired', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='graphs.run')),
            ],
            options={
                'ordering': ['position'],
            },
        ),
        migrations.CreateModel(
            name='Touch',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('dataset', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='graphs.dataset')),
                ('spot', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='triage.blindspot')),
            ],
        ),
        migrations.AddField(
            model_name='blindspot',
            name='datasets',
            field=models.ManyToManyField(related_name='+', through='triage.Touch', to='graphs.dataset'),
        ),
        migrations.CreateModel(
            name='Trace',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('result', models.JSONField(help_text='As triage.results describes it.', null=True)),
                ('stage', models.TextField()),
                ('key', models.JSONField()),
                ('against', models.CharField(choices=[('twin', 'Twin'), ('history', 'History')], max_length=16)),
                ('references', models.JSONField(default=list, help_text='The periods that were pinned.')),
                ('bands', models.BooleanField(default=True)),
                ('asked_by', models.TextField()),
                ('baseline', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='graphs.run')),
                ('run', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='graphs.run')),
                ('work', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='lineage_core.work')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='RowGroup',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('name', models.TextField()),
                ('versions', models.JSONField(help_text="Ids of the versions on this run's side.")),
                ('baseline_versions', models.JSONField(help_text='Null: nothing was compared.', null=True)),
                ('ids', models.BinaryField(help_text='The rows, as graphs.analysis.diff numbers them.')),
                ('comparison', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='groups', to='triage.comparison')),
                ('incident', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='groups', to='triage.incident')),
                ('trace', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='groups', to='triage.trace')),
            ],
        ),
        migrations.CreateModel(
            name='OffValue',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('period', models.TextField(blank=True, help_text='If it was traced against history.')),
                ('rewritten', models.BooleanField(default=False, help_text='Its run changed most periods.')),
                ('notice', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='values', to='triage.notice')),
                ('superseded_by', models.ForeignKey(help_text='It wrote the value again.', null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='graphs.run')),
                ('trace', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='triage.trace')),
            ],
        ),
        migrations.CreateModel(
            name='Cause',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('version', 'Version'), ('rows', "those of a version that differ from a trace's baseline"), ('named', 'a version known only by its name'), ('newest', 'the version that was newest at `until`'), ('window', 'Window'), ('run', 'what a run wrote'), ('test', 'what a run tested')], max_length=8)),
                ('version_name', models.TextField(default='')),
                ('since', models.DateTimeField(null=True)),
                ('until', models.DateTimeField(help_text='Null: it was still bad when reported.', null=True)),
                ('columns', models.JSONField(default=list, help_text='Those that are bad. Empty: any may be.')),
                ('by_hand', models.BooleanField(default=False, help_text='An output that a person marked.')),
                ('alert', models.TextField(default='', help_text='Tells an alert that fires again.')),
                ('reported_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('baseline', models.ForeignKey(help_text='That its rows differ from.', null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='graphs.run')),
                ('dataset', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='graphs.dataset')),
                ('run', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='graphs.run')),
                ('version', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='graphs.version')),
                ('incident', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='causes', to='triage.incident')),
                ('trace', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='triage.trace')),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.CreateModel(
            name='WebhookCall',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('state', models.CharField(choices=[('sending', 'Sending'), ('delivered', 'Delivered'), ('failed', 'Failed')], default='sending', max_length=16)),
                ('attempts', models.PositiveIntegerField(default=0)),
                ('error', models.TextField(default='')),
                ('sequence', models.PositiveBigIntegerField(help_text='The number of its audit entry.')),
                ('payload', models.JSONField()),
                ('incident', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='%(class)ss', to='triage.incident')),
                ('webhook', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='calls', to='triage.webhook')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Checklist',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('consumer', models.UUIDField()),
                ('last_seen', models.JSONField(help_text='The consumer, to be shown once the graph has lost it.')),
                ('came_later', models.BooleanField(default=True, help_text='Than the plan was saved.')),
                ('requirement', models.TextField(default='', help_text='Blank while the suggestion stands.')),
                ('met_at', models.DateTimeField(null=True)),
                ('met_by', models.TextField(default='')),
                ('fixture', models.TextField(default='')),
                ('fixture_at', models.DateTimeField(null=True)),
                ('fixture_by', models.TextField(default='')),
                ('signed_at', models.DateTimeField(null=True)),
                ('signed_by', models.TextField(default='')),
                ('signed_for', models.JSONField(default=list, help_text='Its columns that were affected then.')),
                ('plan', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='checklists', to='triage.changeplan')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('plan', 'consumer'), name='one_checklist_each')],
            },
        ),
        migrations.AddConstraint(
            model_name='comparison',
            constraint=models.UniqueConstraint(fields=('run', 'baseline'), name='one_comparison_of_two_runs'),
        ),
        migrations.AddConstraint(
            model_name='comparison',
            constraint=models.CheckConstraint(condition=models.Q(('run', models.F('baseline')), _negated=True), name='comparison_of_two_runs'),
        ),
        migrations.AddConstraint(
            model_name='incident',
            constraint=models.CheckConstraint(condition=models.Q(('outcome', ''), ('closed_at__isnull', False), _connector='XOR'), name='closed_with_an_outcome'),
        ),
        migrations.AddConstraint(
            model_name='pause',
            constraint=models.UniqueConstraint(condition=models.Q(('resumed_at', None)), fields=('incident', 'dataset'), name='held_once'),
        ),
        migrations.AddIndex(
            model_name='blindspot',
            index=models.Index(fields=['kind', 'accepted_at'], name='blind_spot_of_kind'),
        ),
        migrations.AddIndex(
            model_name='blindspot',
            index=models.Index(models.F('rank'), models.Func('namespace', output_field=models.TextField(), template='SUBSTR(%(expressions)s, 1, 200)'), models.Func('subject', output_field=models.TextField(), template='SUBSTR(%(expressions)s, 1, 400)'), name='blind_spot_ranked'),
        ),
        migrations.AddConstraint(
            model_name='rowgroup',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('comparison', None), ('incident__isnull', False), ('trace', None)), models.Q(('comparison__isnull', False), ('incident', None), ('trace', None)), models.Q(('comparison', None), ('incident', None), ('trace__isnull', False)), _connector='OR'), name='row_group_of_one_question'),
        ),
    ]
