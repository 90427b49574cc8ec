"""The fourth step: the rules that lfkit proposes and mines, and the label model that weighs their votes."""
