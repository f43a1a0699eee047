import django.utils.timezone
from django.db import migrations, models

import companies.base.models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="CostEvent",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=companies.base.models.new_id,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "created_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, editable=False, verbose_name="created"
                    ),
                ),
                (
                    "updated_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, editable=False, verbose_name="updated"
                    ),
                ),
                ("provider", models.CharField(max_length=200)),
                ("model", models.CharField(max_length=200)),
                ("billing_type", models.CharField(default="unknown", max_length=40)),
                ("billing_code", models.CharField(blank=True, max_length=200)),
                ("input_tokens", models.BigIntegerField(default=0)),
                ("cached_input_tokens", models.BigIntegerField(default=0)),
                ("cache_write_tokens", models.BigIntegerField(default=0)),
                ("output_tokens", models.BigIntegerField(default=0)),
                (
                    "micros",
                    models.BigIntegerField(
                        help_text="Empty when the model has no price", null=True
                    ),
                ),
                (
                    "basis",
                    models.CharField(
                        choices=[
                            ("reported", "Reported"),
                            ("estimated", "Estimated"),
                            ("unpriced", "Unpriced"),
                        ],
                        max_length=10,
                    ),
                ),
                ("is_metered", models.BooleanField(default=False)),
                ("occurred_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "verbose_name": "cost",
                "verbose_name_plural": "costs",
            },
        ),
        migrations.CreateModel(
            name="Limit",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=companies.base.models.new_id,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "created_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, editable=False, verbose_name="created"
                    ),
                ),
                (
                    "updated_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, editable=False, verbose_name="updated"
                    ),
                ),
                ("scope_type", models.CharField(max_length=20)),
                ("scope_id", models.UUIDField(unique=True)),
                ("micros", models.BigIntegerField()),
            ],
            options={
                "abstract": False,
            },
        ),
    ]
