"""Settings, data types, errors, text analysis, models and storage."""

import os

# These libraries call home unless told otherwise before they are imported. Every module imports core first.
os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", ORT_DISABLE_TELEMETRY="1", RAGAS_DO_NOT_TRACK="true")
