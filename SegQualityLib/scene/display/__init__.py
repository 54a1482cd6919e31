"""Results in the views: models, plots and views."""
