import json
import re
from pathlib import Path

from paretune.protocol.methods import METHODS
from paretune.protocol.schema import json_schema, with_reference

PAGE = (Path(__file__).parents[2] / "docs/protocol.md").read_text("utf-8")


def test_the_page_is_current():
    assert with_reference(PAGE) == PAGE, "run: python -m paretune.protocol.schema docs/protocol.md"


def test_the_pages_links_lead_somewhere():
    headings = {heading.lower() for heading in re.findall(r"^### (\w+)$", PAGE, re.MULTILINE)}
    assert set(re.findall(r"\]\(#(\w+)\)", PAGE)) == headings - {"event"}


def test_the_schema_has_every_method_and_no_loose_reference():
    schema = json_schema()
    assert schema["methods"].keys() == METHODS.keys()
    assert set(re.findall(r'"#/\$defs/([^"]+)"', json.dumps(schema))) == schema["$defs"].keys()
    assert schema["methods"]["session.get"]["result"] == {"$ref": "#/$defs/Session"}
    assert schema["$defs"]["GetSession"]["required"] == ["session"]
