"""The two config files: the repository's rules, and the user's choice of backend."""

from differential.config.rules import parse_rules
from differential.config.user import KINDS, Config, Settings, default_path, load_config, parse_config

__all__ = ["KINDS", "Config", "Settings", "default_path", "load_config", "parse_config", "parse_rules"]
