import django.db.models.deletion
import django.db.models.lookups
import django.utils.timezone
import uuid
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('lineage_core', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Run',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('uid', models.TextField(unique=True)),
                ('origin', models.CharField(choices=[('folder', 'a run folder'), ('events', 'OpenLineage events'), ('artifact', 'a registered artifact'), ('manual', 'a record made by hand')], max_length=8)),
                ('kind', models.CharField(choices=[('ordinary', 'Ordinary'), ('backfill', 'Backfill'), ('migration', 'Migration')], default='ordinary', help_text='Set by kinds_refresh.', max_length=16)),
                ('name', models.TextField(help_text="A stage's run goes by the name of the stage.")),
                ('openlineage_id', models.TextField(default='', help_text="The run that made this one's output.")),
                ('state', models.CharField(choices=[('running', 'Running'), ('complete', 'Complete'), ('failed', 'Failed'), ('aborted', 'Aborted')], default='complete', max_length=8)),
                ('skipped', models.BooleanField(default=False, help_text='dbt reports these as failed or aborted.')),
                ('lineage_is_partial', models.BooleanField(default=False, help_text='So its producer says.')),
                ('streaming', models.BooleanField(default=False)),
                ('started_at', models.DateTimeField(null=True)),
                ('finished_at', models.DateTimeField(null=True)),
                ('at', models.DateTimeField(help_text='When it finished, or was last heard of.')),
                ('interval_start', models.DateTimeField(null=True)),
                ('interval_end', models.DateTimeField(null=True)),
                ('code_version', models.TextField(default='')),
                ('code_url', models.TextField(default='')),
                ('sql_digest', models.CharField(default='', help_text='Once `sql` has expired.', max_length=64)),
                ('parameters', models.JSONField(default=dict)),
                ('tags', models.JSONField(default=list)),
                ('ran_by', models.TextField(default='')),
                ('log_url', models.TextField(default='')),
                ('rows_in', models.PositiveBigIntegerField(null=True)),
                ('rows_out', models.PositiveBigIntegerField(null=True)),
                ('rows_failed', models.PositiveBigIntegerField(null=True)),
                ('error', models.TextField(default='')),
                ('stack_trace', models.TextField(default='')),
                ('warnings', models.JSONField(default=list)),
                ('row_count', models.PositiveBigIntegerField(default=0, help_text='Of the rows stored.')),
                ('link_count', models.PositiveBigIntegerField(default=0)),
                ('digest', models.TextField(default='', help_text='Tells a repeated import from a conflict.')),
                ('healthy', models.BooleanField(default=False, help_text='May serve as a baseline.')),
                ('rows_expired_at', models.DateTimeField(help_text='Its rows and links are gone.', null=True)),
                ('history_expired_at', models.DateTimeField(help_text='Its events and SQL are gone.', null=True)),
                ('parent', models.ForeignKey(db_constraint=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='children', to='graphs.run', to_field='uid')),
            ],
        ),
        migrations.CreateModel(
            name='Checkpoint',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('event_id', models.TextField(help_text='The event itself may come later, or never.')),
                ('aggregate_version', models.PositiveBigIntegerField()),
                ('projection_version', models.PositiveBigIntegerField()),
                ('at', models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name='Claim',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('namespace', models.TextField()),
                ('name', models.TextField()),
                ('level', models.CharField(choices=[('stage', 'stage'), ('dataset', 'dataset'), ('namespace', 'namespace')], max_length=16)),
            ],
            options={
                'ordering': ['namespace', 'name'],
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Dataset',
            fields=[
                ('id', models.UUIDField(help_text='Follows from namespace and name.', primary_key=True, serialize=False)),
                ('namespace', models.TextField()),
                ('name', models.TextField()),
                ('facts', models.JSONField(default=dict, help_text='The newest that pipelines said of each topic: [stamp, value].')),
                ('stated_owner', models.TextField(db_index=True, default='')),
                ('incidental', models.BooleanField(default=False, help_text='Kept out of lists and graphs.')),
                ('due_at', models.DateTimeField(db_index=True, help_text='Of a group: overdue from then, by its usual rhythm.', null=True)),
                ('kind', models.CharField(blank=True, choices=[('table', 'Table'), ('file', 'File'), ('event', 'Event'), ('api', 'API'), ('dashboard', 'Dashboard'), ('metric', 'Metric'), ('model', 'Model'), ('export', 'Export'), ('external_system', 'External System')], max_length=16)),
                ('type', models.CharField(blank=True, choices=[('source', 'Source'), ('transformation', 'Transformation'), ('feature_store', 'Feature Store'), ('model_inference', 'Model Inference'), ('decision', 'Decision'), ('report', 'Report'), ('export', 'Export')], max_length=16)),
                ('criticality', models.CharField(blank=True, choices=[('low', 'Low'), ('medium', 'Medium'), ('high', 'High'), ('critical', 'Critical')], max_length=8)),
                ('writes', models.CharField(blank=True, choices=[('replace', 'replaces the whole dataset'), ('append', 'adds to the dataset'), ('interval', "replaces its run's interval"), ('view', 'defines a view')], max_length=8)),
                ('documentation_url', models.TextField(blank=True)),
                ('runbook_url', models.TextField(blank=True)),
                ('dashboard_url', models.TextField(blank=True)),
                ('group', models.ForeignKey(help_text='Itself, or the alias shown.', on_delete=django.db.models.deletion.PROTECT, related_name='members', to='graphs.dataset')),
            ],
        ),
        migrations.CreateModel(
            name='DismissedReader',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('namespace', models.TextField()),
                ('reader', models.TextField(help_text='Case-folded.')),
            ],
        ),
        migrations.CreateModel(
            name='Document',
            fields=[
                ('digest', models.CharField(max_length=64, primary_key=True, serialize=False)),
                ('content', models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name='Entity',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('type', models.TextField()),
                ('key', models.TextField(help_text='Its id, in the service that made it.')),
                ('has_source', models.BooleanField(default=False, help_text='Some link leads to it.')),
            ],
            options={
                'verbose_name_plural': 'entities',
            },
        ),
        migrations.CreateModel(
            name='EntityLink',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('digest', models.UUIDField(help_text='Of all that it says but the time.', unique=True)),
                ('relationship', models.TextField()),
                ('source_version', models.TextField(default='')),
                ('target_version', models.TextField(default='')),
                ('transformation', models.TextField(default='')),
                ('rule_version', models.TextField(default='')),
                ('run_id', models.TextField(default='', help_text='Of a run that Backtrail may never hear of.')),
                ('input_hash', models.TextField(default='')),
                ('output_hash', models.TextField(default='')),
                ('correlation_id', models.TextField(default='')),
                ('at', models.DateTimeField()),
                ('sender', models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name='Erasure',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('reference', models.TextField()),
                ('column', models.TextField()),
                ('value_count', models.PositiveIntegerField()),
                ('values', models.JSONField(help_text='Canonical cells. Null once they are erased.', null=True)),
                ('secret', models.TextField(default='', help_text='Makes the seals, and goes with the values.')),
                ('asked_by', models.TextField()),
                ('asked_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('confirmed_by', models.TextField(default='')),
                ('confirmed_at', models.DateTimeField(null=True)),
                ('erased_at', models.DateTimeField(null=True)),
                ('searched_to', models.PositiveBigIntegerField(default=0, help_text='The id of a RowSet.')),
                ('matched', models.JSONField(default=list, help_text='Indexes of the values that were found.')),
                ('also', models.JSONField(default=dict, help_text='Counts of the other things that held cells.')),
            ],
            options={
                'ordering': ['-asked_at'],
            },
        ),
        migrations.CreateModel(
            name='Event',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('digest', models.CharField(max_length=64, unique=True)),
                ('run_id', models.TextField(help_text='Empty in a job or dataset event.')),
                ('kind', models.CharField(help_text='Its eventType, or JOB or DATASET.', max_length=8)),
                ('subject', models.TextField(help_text='The name of its job or dataset.')),
                ('at', models.DateTimeField()),
                ('received_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('sender', models.TextField()),
                ('size', models.PositiveIntegerField()),
                ('body', models.BinaryField(help_text='Canonical JSON, deflated.')),
                ('state', models.CharField(choices=[('waiting', 'Waiting'), ('folded', 'Folded'), ('spent', 'Spent'), ('failed', 'Failed')], default='waiting', max_length=8)),
                ('aside', models.BooleanField(default=False, help_text='It broke a batch, and is folded alone.')),
                ('was_folded', models.BooleanField(default=False, help_text='So a rebuild may rely on it at once.')),
            ],
        ),
        migrations.CreateModel(
            name='ExceptionRow',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('cells', models.JSONField(help_text='By its exception_columns. Null once erased.', null=True)),
            ],
        ),
        migrations.CreateModel(
            name='Holding',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('basis', models.CharField(choices=[('named', 'They hold a value in that column'), ('copy', 'Each was made from one such row'), ('aggregate', 'They were made from such rows, by a stage that combines rows'), ('origin', 'Such rows were made from them, one for one'), ('unlinked', 'Its stage may have copied such rows, and no links say which')], max_length=16)),
                ('rows', models.PositiveBigIntegerField(help_text='Null: it cannot be told.', null=True)),
                ('in_key', models.BooleanField(default=False, help_text='Their keys hold a value, and stay.')),
                ('positions', models.BinaryField()),
                ('erased_at', models.DateTimeField(null=True)),
                ('cells', models.BinaryField(help_text='Until whatever quotes them is redacted.', null=True)),
            ],
        ),
        migrations.CreateModel(
            name='Import',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('sender', models.TextField()),
                ('namespaces', models.JSONField(default=list, help_text='Those that its sender is limited to.')),
                ('size', models.PositiveBigIntegerField()),
                ('run_uid', models.TextField(default='', help_text='Of the run that its run.json names.')),
                ('was_known', models.BooleanField(default=False, help_text='The run was already recorded.')),
            ],
        ),
        migrations.CreateModel(
            name='ImportChunk',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('upload', models.UUIDField()),
                ('ordinal', models.PositiveIntegerField()),
                ('stored_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('data', models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name='Job',
            fields=[
                ('id', models.UUIDField(help_text='Follows from namespace and name.', primary_key=True, serialize=False)),
                ('namespace', models.TextField()),
                ('name', models.TextField()),
                ('facts', models.JSONField(default=dict, help_text='The newest that pipelines said of each topic: [stamp, value].')),
                ('stated_owner', models.TextField(db_index=True, default='')),
                ('incidental', models.BooleanField(default=False, help_text='Kept out of lists and graphs.')),
            ],
        ),
        migrations.CreateModel(
            name='LinkBlock',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('first_child', models.PositiveBigIntegerField()),
                ('last_child', models.PositiveBigIntegerField()),
                ('first_parent', models.PositiveBigIntegerField()),
                ('last_parent', models.PositiveBigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name='ManualFlow',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('export', 'Export'), ('notebook', 'Notebook'), ('upload', 'Upload')], default='export', max_length=8)),
                ('owner', models.CharField(help_text="A team's name.", max_length=200)),
                ('note', models.TextField(blank=True)),
                ('review_on', models.DateField()),
            ],
        ),
        migrations.CreateModel(
            name='Mark',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('incident', models.PositiveBigIntegerField(help_text='Its number.')),
                ('node', models.UUIDField(help_text="The version's id or, with none, the dataset's.")),
                ('certainty', models.CharField(choices=[('certain', 'Certain'), ('possible', 'Possible')], max_length=8)),
                ('depth', models.PositiveIntegerField(help_text='0 for what was reported or marked by hand.')),
                ('via', models.UUIDField(help_text='The node before, on the path that explains it.', null=True)),
                ('evidence', models.CharField(max_length=20)),
                ('columns', models.JSONField(default=list, help_text='Empty: any of them may be wrong.')),
                ('lasts', models.CharField(blank=True, choices=[('certain', 'Certain'), ('possible', 'Possible')], help_text='Blank once it is replaced.', max_length=8)),
                ('dismissed', models.BooleanField(default=False, help_text='The data was right after all.')),
            ],
        ),
        migrations.CreateModel(
            name='MeasuredUsage',
            fields=[
                ('place', models.PositiveIntegerField(help_text='The largest first.', primary_key=True, serialize=False)),
                ('runs', models.PositiveBigIntegerField()),
                ('bytes', models.JSONField(help_text='By kind.')),
                ('at', models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name='Projection',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.TextField()),
                ('aggregate_type', models.TextField()),
                ('version', models.PositiveBigIntegerField(help_text='The highest that was reported.')),
                ('handles', models.JSONField(default=list, help_text='Names of events. Empty for all.')),
            ],
        ),
        migrations.CreateModel(
            name='Read',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('version', models.TextField(default='', help_text='If the run named one.')),
                ('partitions', models.JSONField(default=list)),
                ('watermark', models.TextField(default='')),
                ('row_count', models.PositiveBigIntegerField(null=True)),
                ('until', models.DateTimeField(help_text='If the run was retried after it ended.', null=True)),
                ('without_rows', models.BooleanField(default=False, help_text='So a trace cannot follow it.')),
                ('feeds', models.JSONField(help_text="Evidence by output dataset's id. Null: all, for being in one run.", null=True)),
            ],
        ),
        migrations.CreateModel(
            name='Readership',
            fields=[
                ('id', models.UUIDField(help_text='Follows from namespace, reader and table.', primary_key=True, serialize=False)),
                ('namespace', models.TextField()),
                ('reader', models.TextField()),
                ('table', models.TextField(help_text='As the log names it.')),
                ('reads', models.PositiveBigIntegerField()),
                ('first_read_at', models.DateTimeField()),
                ('last_read_at', models.DateTimeField()),
                ('dismissed', models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name='ReadLog',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.TextField()),
                ('namespace', models.TextField()),
                ('compared_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('reads', models.PositiveBigIntegerField()),
                ('first_read_at', models.DateTimeField()),
                ('last_read_at', models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name='Rejection',
            fields=[
                ('digest', models.CharField(max_length=64, primary_key=True, serialize=False)),
                ('at', models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ('sender', models.TextField()),
                ('reason', models.TextField()),
                ('excerpt', models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name='RowBlock',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('first_key', models.BinaryField()),
                ('first_position', models.PositiveBigIntegerField()),
                ('key_count', models.PositiveIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name='RowSet',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('columns', models.JSONField()),
                ('key', models.JSONField()),
                ('ignore', models.JSONField(default=list)),
                ('value', models.TextField(default='')),
                ('period', models.TextField(default='')),
                ('periods', models.JSONField(help_text='Those of its rows, unless they are many.', null=True)),
                ('tolerance', models.FloatField(null=True)),
                ('part_of', models.TextField(default='', help_text='The stage whose intermediate rows these are.')),
                ('roster', models.TextField(default='', help_text='The stage whose keys it should hold.')),
                ('controls', models.JSONField(default=list, help_text='Each has a period, rows and a total.')),
                ('row_count', models.PositiveBigIntegerField()),
                ('typical_value', models.FloatField(help_text='The mean magnitude of `value`.', null=True)),
            ],
        ),
        migrations.CreateModel(
            name='SourceRule',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('namespace', models.TextField()),
                ('name', models.TextField()),
            ],
            options={
                'ordering': ['namespace', 'name'],
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Spec',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('sort', models.CharField(choices=[('metric', 'metric'), ('contract', 'contract'), ('mapping', 'mapping')], max_length=8)),
                ('key', models.UUIDField(help_text='Follows from what it is about. Its versions share it.')),
                ('version', models.CharField(blank=True, max_length=200)),
                ('title', models.TextField()),
                ('active', models.BooleanField()),
                ('content', models.JSONField(help_text='Every field, as the API gives it.')),
            ],
        ),
        migrations.CreateModel(
            name='SpecField',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('field', models.TextField(db_index=True, help_text='Case-folded. Blank for the whole dataset.')),
            ],
        ),
        migrations.CreateModel(
            name='StoredDiff',
            fields=[
                ('versions', models.CharField(help_text='Digest of their ids.', max_length=64, primary_key=True, serialize=False)),
                ('version_ids', models.JSONField(default=list)),
                ('data', models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name='StoredProfile',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(help_text='A digest of its format and scope columns.', max_length=64)),
                ('name', models.TextField()),
                ('data', models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name='Team',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200, unique=True)),
                ('contacts', models.TextField(blank=True, help_text='One way to reach the team on each line.')),
                ('runbook_url', models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name='Version',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('uid', models.UUIDField(help_text='Follows from the run and the dataset.', unique=True)),
                ('name', models.TextField()),
                ('from_events', models.BooleanField(default=False)),
                ('is_copy', models.BooleanField(default=False, help_text='A copy of what a source stage read, and not a new write.')),
                ('is_current', models.BooleanField(default=False, help_text='The last that its job published to this dataset or, failing that, tried to.')),
                ('status', models.CharField(choices=[('published', 'published'), ('unfinished', 'unfinished'), ('failed', 'failed')], default='published', max_length=16)),
                ('written_at', models.DateTimeField()),
                ('mode', models.CharField(blank=True, choices=[('replace', 'replace'), ('append', 'append'), ('view', 'view')], max_length=16)),
                ('mode_evidence', models.TextField(default='')),
                ('lifecycle', models.CharField(default='', max_length=16)),
                ('partitions', models.JSONField(default=list, help_text='Each maps dimensions to values.')),
                ('fingerprint', models.TextField(default='')),
                ('row_count', models.PositiveBigIntegerField(null=True)),
                ('byte_count', models.PositiveBigIntegerField(null=True)),
                ('restated', models.BooleanField(default=False, help_text='Its run later gave other content.')),
                ('contract_version', models.TextField(default='')),
                ('corrects', models.TextField(default='', help_text='The name of an earlier version.')),
                ('type', models.CharField(blank=True, choices=[('source', 'Source'), ('transformation', 'Transformation'), ('feature_store', 'Feature Store'), ('model_inference', 'Model Inference'), ('decision', 'Decision'), ('report', 'Report'), ('export', 'Export')], max_length=16)),
                ('criticality', models.CharField(blank=True, choices=[('low', 'Low'), ('medium', 'Medium'), ('high', 'High'), ('critical', 'Critical')], max_length=8)),
                ('served', models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name='Backfill',
            fields=[
                ('run', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='backfill', serialize=False, to='graphs.run')),
                ('reported', models.JSONField(default=dict, help_text='Fields of a Report, from its pipeline.')),
                ('said', models.JSONField(default=dict, help_text='Fields of a Report, by API or form.')),
                ('exception_columns', models.JSONField(default=list)),
                ('exceptions_kept', models.PositiveIntegerField(null=True)),
                ('decision', models.CharField(blank=True, choices=[('go', 'go ahead'), ('hold', 'hold'), ('roll_back', 'roll back')], max_length=16)),
                ('decided_by', models.TextField(default='')),
                ('decided_at', models.DateTimeField(null=True)),
                ('reason', models.TextField(default='')),
                ('known_objections', models.JSONField(default=list, help_text='When it was decided.')),
            ],
        ),
        migrations.CreateModel(
            name='Block',
            fields=[
                ('digest', models.UUIDField(primary_key=True, serialize=False)),
                ('stored_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('data', models.BinaryField()),
                ('base', models.ForeignKey(help_text='The whole block on which `data` is a patch.', null=True, on_delete=django.db.models.deletion.PROTECT, related_name='patches', to='graphs.block')),
            ],
        ),
        migrations.CreateModel(
            name='Purge',
            fields=[
                ('dataset', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='graphs.dataset')),
                ('columns', models.JSONField(help_text='Those then known to be sensitive, in folded case.')),
                ('actor', models.TextField()),
                ('at', models.DateTimeField()),
                ('note', models.TextField(default='')),
            ],
        ),
        migrations.CreateModel(
            name='ColumnTag',
            fields=[
                ('id', models.UUIDField(help_text='Follows from dataset and column.', primary_key=True, serialize=False)),
                ('column', models.TextField()),
                ('label', models.TextField()),
                ('tagged_by', models.TextField(default='', help_text='Blank: a tags facet.')),
                ('withdrawn', models.BooleanField(default=False)),
                ('dataset', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='column_tags', to='graphs.dataset')),
            ],
        ),
        migrations.CreateModel(
            name='Assertion',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.TextField()),
                ('column', models.TextField(default='')),
                ('outcome', models.CharField(choices=[('failed', 'Failed'), ('passed', 'Passed'), ('skipped', 'Skipped')], max_length=8)),
                ('severity', models.TextField(default='')),
                ('expected', models.TextField(default='')),
                ('actual', models.TextField(default='')),
                ('run', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='assertions', to='graphs.run')),
                ('dataset', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='assertions', to='graphs.dataset')),
            ],
        ),
        migrations.CreateModel(
            name='Alias',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('origin', models.CharField(choices=[('symlink', 'a symlinks facet'), ('scheme', 'its scheme'), ('manual', 'hand')], max_length=8)),
                ('undone', models.BooleanField(default=False)),
                ('dataset', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='graphs.dataset')),
                ('same_as', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='graphs.dataset')),
            ],
            options={
                'verbose_name_plural': 'aliases',
            },
        ),
        migrations.AddField(
            model_name='run',
            name='sql',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='graphs.document'),
        ),
        migrations.CreateModel(
            name='Declaration',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('evidence', models.CharField(max_length=16)),
                ('criticality', models.CharField(blank=True, choices=[('low', 'Low'), ('medium', 'Medium'), ('high', 'High'), ('critical', 'Critical')], max_length=8)),
                ('source', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='graphs.dataset')),
                ('target', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='graphs.dataset')),
                ('derivation', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='graphs.document')),
            ],
        ),
        migrations.CreateModel(
            name='Edge',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('joins', models.CharField(choices=[('both', 'Both'), ('rows', 'to or from intermediate rows'), ('versions', 'around intermediate rows')], default='both', max_length=8)),
                ('declared', models.BooleanField(default=False, help_text='By API, and not by a run folder.')),
                ('watermark', models.TextField(default='')),
                ('link_count', models.PositiveBigIntegerField(help_text='Null: none were recorded.', null=True)),
                ('link_digest', models.CharField(default='', help_text='Outlasts the links.', max_length=64)),
                ('is_superset', models.BooleanField(default=False, help_text='It may link rows that were unused.')),
                ('reason', models.TextField(default='', help_text='Why it has no links, or too many.')),
                ('run', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='edges', to='graphs.run')),
            ],
        ),
        migrations.CreateModel(
            name='EntityEvent',
            fields=[
                ('entity', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, primary_key=True, related_name='event', serialize=False, to='graphs.entity')),
                ('name', models.TextField()),
                ('aggregate_version', models.PositiveBigIntegerField(null=True)),
                ('causation_id', models.TextField(default='')),
                ('correlation_id', models.TextField(default='')),
                ('at', models.DateTimeField()),
            ],
        ),
        migrations.AddIndex(
            model_name='entity',
            index=models.Index(fields=['type', 'has_source'], name='entity_of_type'),
        ),
        migrations.AddConstraint(
            model_name='entity',
            constraint=models.UniqueConstraint(fields=('key', 'type'), name='entity_identity'),
        ),
        migrations.AddField(
            model_name='checkpoint',
            name='aggregate',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='checkpoints', to='graphs.entity'),
        ),
        migrations.AddField(
            model_name='entitylink',
            name='source',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='links_out', to='graphs.entity'),
        ),
        migrations.AddField(
            model_name='entitylink',
            name='target',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='links_in', to='graphs.entity'),
        ),
        migrations.AddField(
            model_name='erasure',
            name='dataset',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='graphs.dataset'),
        ),
        migrations.AddField(
            model_name='erasure',
            name='work',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='lineage_core.work'),
        ),
        migrations.AddIndex(
            model_name='event',
            index=models.Index(fields=['run_id', 'state'], name='event_of_run'),
        ),
        migrations.AddIndex(
            model_name='event',
            index=models.Index(condition=models.Q(('state', 'waiting')), fields=['id'], name='event_waiting'),
        ),
        migrations.AddIndex(
            model_name='event',
            index=models.Index(condition=models.Q(('state', 'failed')), fields=['id'], name='event_failed'),
        ),
        migrations.AddField(
            model_name='holding',
            name='erasure',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='holdings', to='graphs.erasure'),
        ),
        migrations.AddField(
            model_name='import',
            name='run',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='imports', to='graphs.run'),
        ),
        migrations.AddField(
            model_name='import',
            name='work',
            field=models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='lineage_core.work'),
        ),
        migrations.AddConstraint(
            model_name='importchunk',
            constraint=models.UniqueConstraint(fields=('upload', 'ordinal'), name='chunk_order'),
        ),
        migrations.CreateModel(
            name='Retention',
            fields=[
                ('job', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='graphs.job')),
                ('rows_days', models.PositiveIntegerField(help_text='For rows and links.', null=True)),
                ('history_days', models.PositiveIntegerField(help_text='For events, SQL and traces.', null=True)),
            ],
        ),
        migrations.AddField(
            model_name='run',
            name='job',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='runs', to='graphs.job'),
        ),
        migrations.AddIndex(
            model_name='job',
            index=models.Index(models.Func('namespace', output_field=models.TextField(), template='SUBSTR(%(expressions)s, 1, 200)'), models.Func('name', output_field=models.TextField(), template='SUBSTR(%(expressions)s, 1, 400)'), condition=models.Q(('incidental', False)), name='job_listed'),
        ),
        migrations.AddIndex(
            model_name='job',
            index=models.Index(condition=models.Q(('incidental', True)), fields=['id'], name='job_incidental'),
        ),
        migrations.AddField(
            model_name='erasure',
            name='pipeline',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='graphs.job'),
        ),
        migrations.AddField(
            model_name='declaration',
            name='job',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='graphs.job'),
        ),
        migrations.AddField(
            model_name='linkblock',
            name='block',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='graphs.block'),
        ),
        migrations.AddField(
            model_name='linkblock',
            name='edge',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='blocks', to='graphs.edge'),
        ),
        migrations.AddField(
            model_name='manualflow',
            name='source',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='graphs.dataset'),
        ),
        migrations.AddField(
            model_name='manualflow',
            name='target',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='graphs.dataset'),
        ),
        migrations.AddField(
            model_name='mark',
            name='dataset',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='marks', to='graphs.dataset'),
        ),
        migrations.AddField(
            model_name='measuredusage',
            name='job',
            field=models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='graphs.job'),
        ),
        migrations.AddConstraint(
            model_name='projection',
            constraint=models.UniqueConstraint(fields=('aggregate_type', 'name'), name='projection_identity'),
        ),
        migrations.AddField(
            model_name='checkpoint',
            name='projection',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='checkpoints', to='graphs.projection'),
        ),
        migrations.AddField(
            model_name='read',
            name='dataset',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='reads', to='graphs.dataset'),
        ),
        migrations.AddField(
            model_name='read',
            name='run',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='reads', to='graphs.run'),
        ),
        migrations.AddField(
            model_name='readership',
            name='flow',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='readerships', to='graphs.manualflow'),
        ),
        migrations.AddField(
            model_name='rowblock',
            name='block',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='graphs.block'),
        ),
        migrations.AddField(
            model_name='rowblock',
            name='rows',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='blocks', to='graphs.rowset'),
        ),
        migrations.AddConstraint(
            model_name='spec',
            constraint=models.UniqueConstraint(fields=('key', 'version'), name='spec_identity'),
        ),
        migrations.AddField(
            model_name='specfield',
            name='dataset',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='graphs.dataset'),
        ),
        migrations.AddField(
            model_name='specfield',
            name='spec',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='named', to='graphs.spec'),
        ),
        migrations.AddField(
            model_name='storedprofile',
            name='run',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='graphs.run'),
        ),
        migrations.AddField(
            model_name='team',
            name='fallback',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='graphs.team'),
        ),
        migrations.AddField(
            model_name='run',
            name='owner',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='runs', to='graphs.team'),
        ),
        migrations.AddField(
            model_name='claim',
            name='team',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='claims', to='graphs.team'),
        ),
        migrations.AddField(
            model_name='version',
            name='dataset',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='versions', to='graphs.dataset'),
        ),
        migrations.AddField(
            model_name='version',
            name='derivation',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='graphs.document'),
        ),
        migrations.AddField(
            model_name='version',
            name='run',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='outputs', to='graphs.run'),
        ),
        migrations.AddField(
            model_name='version',
            name='schema',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='graphs.document'),
        ),
        migrations.AddField(
            model_name='version',
            name='whole',
            field=models.ForeignKey(help_text='Itself, or the version from events to which it adds rows or a fingerprint.', on_delete=django.db.models.deletion.PROTECT, related_name='parts', to='graphs.version', to_field='uid'),
        ),
        migrations.AddField(
            model_name='rowset',
            name='version',
            field=models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='rows', to='graphs.version'),
        ),
        migrations.AddField(
            model_name='mark',
            name='last_good',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='graphs.version', to_field='uid'),
        ),
        migrations.AddField(
            model_name='mark',
            name='version',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='marks', to='graphs.version', to_field='uid'),
        ),
        migrations.AddField(
            model_name='holding',
            name='version',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='holdings', to='graphs.version'),
        ),
        migrations.AddField(
            model_name='edge',
            name='source',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='edges_out', to='graphs.version'),
        ),
        migrations.AddField(
            model_name='edge',
            name='target',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='edges_in', to='graphs.version'),
        ),
        migrations.AddField(
            model_name='dataset',
            name='last_attempt',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='graphs.version'),
        ),
        migrations.AddField(
            model_name='dataset',
            name='latest',
            field=models.ForeignKey(help_text='That was published.', null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='graphs.version'),
        ),
        migrations.AddField(
            model_name='dataset',
            name='usual',
            field=models.ForeignKey(help_text='The newest write, preferring the ordinary and then the published.', null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='graphs.version'),
        ),
        migrations.AddField(
            model_name='exceptionrow',
            name='backfill',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='exceptions', to='graphs.backfill'),
        ),
        migrations.AddField(
            model_name='purge',
            name='version',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='graphs.version'),
        ),
        migrations.AddConstraint(
            model_name='alias',
            constraint=models.UniqueConstraint(fields=('dataset', 'same_as', 'origin'), name='alias_identity'),
        ),
        migrations.AddConstraint(
            model_name='alias',
            constraint=models.CheckConstraint(condition=models.Q(('dataset', models.F('same_as')), _negated=True), name='alias_of_two_names'),
        ),
        migrations.AddField(
            model_name='entityevent',
            name='aggregate',
            field=models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='events', to='graphs.entity'),
        ),
        migrations.AddIndex(
            model_name='entitylink',
            index=models.Index(fields=['source', 'id', 'target'], name='entity_link_downstream'),
        ),
        migrations.AddIndex(
            model_name='entitylink',
            index=models.Index(fields=['target', 'id', 'source'], name='entity_link_upstream'),
        ),
        migrations.AddIndex(
            model_name='entitylink',
            index=models.Index(condition=models.Q(('correlation_id', ''), _negated=True), fields=['correlation_id'], name='entity_link_correlated'),
        ),
        migrations.AddConstraint(
            model_name='entitylink',
            constraint=models.CheckConstraint(condition=models.Q(('source', models.F('target')), _negated=True), name='entity_link_leads_on'),
        ),
        migrations.AddConstraint(
            model_name='manualflow',
            constraint=models.UniqueConstraint(fields=('source', 'target'), name='flow_identity'),
        ),
        migrations.AddConstraint(
            model_name='manualflow',
            constraint=models.CheckConstraint(condition=models.Q(('source', models.F('target')), _negated=True), name='flow_is_no_loop'),
        ),
        migrations.AddConstraint(
            model_name='checkpoint',
            constraint=models.UniqueConstraint(fields=('aggregate', 'projection'), name='checkpoint_identity'),
        ),
        migrations.AddConstraint(
            model_name='rowblock',
            constraint=models.UniqueConstraint(fields=('rows', 'first_position'), name='row_block_order'),
        ),
        migrations.AddConstraint(
            model_name='storedprofile',
            constraint=models.UniqueConstraint(fields=('run', 'kind', 'name'), name='profile_frame'),
        ),
        migrations.AddConstraint(
            model_name='team',
            constraint=models.CheckConstraint(condition=models.Q(('fallback', models.F('id')), _negated=True), name='fallback_is_another_team'),
        ),
        migrations.AddIndex(
            model_name='run',
            index=models.Index(fields=['-at'], name='run_newest'),
        ),
        migrations.AddIndex(
            model_name='run',
            index=models.Index(condition=models.Q(('lineage_is_partial', True)), fields=['job'], name='run_partly_known'),
        ),
        migrations.AddIndex(
            model_name='run',
            index=models.Index(condition=models.Q(django.db.models.lookups.GreaterThan(models.Func('uid', output_field=models.IntegerField(), template="LENGTH(LTRIM(%(expressions)s, '0123456789abcdef-'))"), 0), models.Q(('name', models.F('uid')), _negated=True), _connector='OR'), fields=['id'], name='run_worded'),
        ),
        migrations.AddIndex(
            model_name='run',
            index=models.Index(fields=['job', '-at'], name='run_newest_of_job'),
        ),
        migrations.AddIndex(
            model_name='run',
            index=models.Index(fields=['state', '-at'], name='run_newest_in_state'),
        ),
        migrations.AddIndex(
            model_name='run',
            index=models.Index(condition=models.Q(('origin', 'folder'), ('parent', None)), fields=['job'], name='run_of_pipeline'),
        ),
        migrations.AddIndex(
            model_name='run',
            index=models.Index(fields=['kind', '-at'], name='run_newest_of_kind'),
        ),
        migrations.AddIndex(
            model_name='run',
            index=models.Index(fields=['openlineage_id'], name='run_by_openlineage_id'),
        ),
        migrations.AddConstraint(
            model_name='run',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('interval_end', None), ('interval_start', None)), models.Q(('interval_end__isnull', False), ('interval_start__lte', models.F('interval_end'))), _connector='OR'), name='run_interval_in_order'),
        ),
        migrations.AddIndex(
            model_name='version',
            index=models.Index(fields=['dataset', '-written_at'], name='version_newest'),
        ),
        migrations.AddIndex(
            model_name='version',
            index=models.Index(condition=models.Q(('is_current', True)), fields=['dataset'], name='version_current'),
        ),
        migrations.AddConstraint(
            model_name='version',
            constraint=models.UniqueConstraint(condition=models.Q(('from_events', False), ('is_copy', False)), fields=('dataset', 'name'), name='version_written_once'),
        ),
        migrations.AddConstraint(
            model_name='mark',
            constraint=models.UniqueConstraint(fields=('incident', 'node'), name='mark_identity'),
        ),
        migrations.AddConstraint(
            model_name='holding',
            constraint=models.UniqueConstraint(fields=('erasure', 'version', 'basis'), name='one_holding'),
        ),
        migrations.AddConstraint(
            model_name='edge',
            constraint=models.UniqueConstraint(fields=('target', 'source'), name='edge_identity'),
        ),
        migrations.AddConstraint(
            model_name='edge',
            constraint=models.CheckConstraint(condition=models.Q(('source', models.F('target')), _negated=True), name='edge_is_no_loop'),
        ),
        migrations.AddIndex(
            model_name='dataset',
            index=models.Index(models.Func('namespace', output_field=models.TextField(), template='SUBSTR(%(expressions)s, 1, 200)'), models.Func('name', output_field=models.TextField(), template='SUBSTR(%(expressions)s, 1, 400)'), condition=models.Q(('group', models.F('id')), ('incidental', False)), name='dataset_listed'),
        ),
        migrations.AddIndex(
            model_name='dataset',
            index=models.Index(condition=models.Q(('group', models.F('id')), _negated=True), fields=['id', 'group'], name='dataset_alias'),
        ),
        migrations.AddIndex(
            model_name='entityevent',
            index=models.Index(condition=models.Q(('correlation_id', ''), _negated=True), fields=['correlation_id'], name='entity_event_correlated'),
        ),
        migrations.AddConstraint(
            model_name='entityevent',
            constraint=models.UniqueConstraint(fields=('aggregate', 'aggregate_version'), name='entity_event_per_version'),
        ),
    ]
