"""The views. Each draws from the one plan and decides nothing."""
