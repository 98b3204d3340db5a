import re

import pytest

from graphs.intake.tables.room import PER_BYTE, PER_CELL, PER_ROW
from lineage_core import limits, memory
from tests.support.servers import ROOT

pytestmark = pytest.mark.analysis

PAGE = (ROOT / "docs/reference/limits.md").read_text()
IN_ORDER = """
UPLOAD_BYTES READ_LOG_BYTES EVENT_BYTES DOCUMENT_BYTES ENTITY_BATCH_BYTES EXCEPTION_FILE_BYTES
DECLARED_FILE_BYTES JSON_BODY_BYTES

REQUESTS_PER_MINUTE STRANGERS_PER_MINUTE TRACES_WAITING FAILURES_PER_NAME FAILURES_PER_ADDRESS
SIGN_IN_MINUTES HEADER_BYTES CONNECTIONS PAGE_SIZE JSON_DEPTH JSON_CONTAINERS

FILES_PER_FOLDER PATH_LENGTH FOLDER_BYTES FILE_BYTES MANIFEST_BYTES STAGES_PER_RUN COLUMNS_PER_STAGE
ROWS_PER_FILE LINE_LENGTH TITLE_AND_HEADER_LENGTH CELL_BYTES KEY_COLUMNS KEY_BYTES
CONTROLS_PER_STAGE

EVENT_FILE_BYTES EVENTS_PER_BATCH DATASETS_PER_EVENT EDGES_PER_EVENT EDGES_PER_DECLARATION
EDGES_PER_DERIVATION SQL_LENGTH SQL_STEPS REJECTIONS_KEPT

DECLARED_PER_FILE YAML_DEPTH YAML_VALUES LINES_PER_READ_LOG READERSHIPS_PER_LOG ENTITY_BATCH_ITEMS
EXCEPTION_ROWS MAPPED_FIELDS DATASETS_PER_REQUEST ALERTS_PER_REQUEST CONSUMERS_PER_PLAN
PINNED_PERIODS VALUES_PER_ERASURE RETENTION_DAYS

NAME_LENGTH LONG_NAME_LENGTH RUN_ID_LENGTH ENTITY_TYPE_LENGTH ENTITY_ID_LENGTH TITLE_LENGTH
TEXT_LENGTH COUNT

STEPS_PER_WALK LINKS_PER_WALK STAGES_PER_WALK STAGES_PER_JOURNEY RUNS_PER_QUESTION RUN_GENERATIONS
"""
UNITS = {"": 1, "MB": limits.MB, "GB": limits.GB}


def test_the_page_states_every_limit_as_it_is():
    rows = "".join(re.findall(r"\| Limit \|.*\n.*\n((?:\|.*\n)+)", PAGE)).splitlines()
    figures = (row.split("|")[2].strip().partition(" ") for row in rows)
    stated = [int(number.replace(",", "")) * UNITS[unit] for number, _, unit in figures]
    actual = {name: n for name, n in vars(limits).items() if name.isupper() and name not in UNITS}
    assert dict(zip(IN_ORDER.split(), stated, strict=True)) == actual


def test_the_page_states_the_estimate_of_memory():
    [formula] = re.findall(r"(?m)^> .*", PAGE)
    stated = [int(number) for number in re.findall(r"\d+", formula)]
    assert stated == [memory.AT_REST // limits.MB, PER_BYTE, PER_ROW, PER_CELL]
