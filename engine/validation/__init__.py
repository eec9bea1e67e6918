"""The figures by which a model and its reasons are judged. None of them feeds a letter."""
