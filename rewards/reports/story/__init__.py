"""Stories: scenes that explain a reward, for the Present page and the report."""
