"""Files with no grammar. Every space counts, and little else is known of them."""

import re

from differential.languages.base import Content, Language

# How most languages open a declaration.
DECLARATION = re.compile(
    rb"\s*(?:[a-z]+\s+){0,3}(?:def|defp|fn|fun|func|function|sub|proc|class|struct|interface|trait|enum|module)"
    rb"\s+(\w+)\s*(?:[({:<\[=]|$|do\b|extends\b)"
)


class PlainText(Language):
    suppression = rb"(?:#|//|/\*|<!--|--)\s*(?:nosemgrep|NOSONAR)"

    def __init__(
        self,
        name: str,
        content: Content = "other",
        *,
        runtime: str = "",
        is_manifest: bool = False,
        hash_is_comment: bool = True,
        continued_by: bytes = b"\\",
    ) -> None:
        self.name, self.content, self.runtime = name, content, runtime
        self.is_manifest, self.hash_is_comment = is_manifest, hash_is_comment
        self.continued_by = continued_by
