from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("issues", "0004_trigram_index"),
    ]

    operations = [
        migrations.AlterField(
            model_name="issue",
            name="eviction",
            field=models.CharField(
                blank=True,
                choices=[
                    ("handed_off", "Handed Off"),
                    ("reassigned", "Reassigned"),
                    ("issue_cancelled", "Cancelled"),
                    ("interrupted", "Interrupted"),
                ],
                max_length=20,
            ),
        ),
    ]
