"""The mutation command takes minutes, so this says at once when it has gone out of date."""

import pytest

from stress.mutants import MUTANTS
from stress.project_copy import PACKAGE, ROOT


@pytest.mark.parametrize("mutant", MUTANTS, ids=lambda mutant: mutant.name)
def test_every_mutant_still_applies(mutant):
    source = (ROOT / PACKAGE / mutant.path).read_text()
    assert mutant.patched(source) != source
