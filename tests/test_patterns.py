import re

import pytest

from differential.text import lazy


def test_a_lazy_pattern_is_compiled_at_its_first_use():
    broken = lazy("(")
    with pytest.raises(re.error):
        broken.search("")
    assert lazy("a+", re.IGNORECASE).findall("aA b a") == ["aA", "a"]
