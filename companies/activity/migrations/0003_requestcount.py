from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("activity", "0002_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="RequestCount",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("token_digest", models.CharField(max_length=64)),
                ("minute", models.IntegerField()),
                ("count", models.PositiveIntegerField(default=0)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("minute", "token_digest"), name="one_count")
                ],
            },
        ),
    ]
