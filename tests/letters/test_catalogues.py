import re
import runpy

import pytest
from babel.messages.pofile import read_po

from locales.language import available, language
from tests.support import ROOT

template = runpy.run_path(str(ROOT / "packaging/catalogues.py"))["template"]
CATALOGUES = [(domain, code) for domain in ("letters", "window") for code in available(domain)]


def marks(text):
    return sorted(set(re.findall(r"\{[^}]*\}", text))), text.count("**")


@pytest.fixture(scope="module")
def sources():
    return {domain: [message.id for message in template(domain) if message.id] for domain in ("letters", "window")}


@pytest.mark.parametrize(("domain", "code"), CATALOGUES)
def test_every_message_is_translated_with_the_same_placeholders(sources, domain, code):
    speaking = language(code, domain)
    for message in sources[domain]:
        singular, plural = (message, None) if isinstance(message, str) else message
        for count in (1, 2):
            assert marks(speaking.template(singular, plural, count)) == marks(plural or singular), singular


@pytest.mark.parametrize("domain", ["letters", "window"])
def test_the_template_is_current(sources, domain):
    with (ROOT / f"locales/{domain}.pot").open("rb") as stream:
        kept = {message.id for message in read_po(stream) if message.id}
    assert kept == set(sources[domain]), "run python packaging/catalogues.py"
