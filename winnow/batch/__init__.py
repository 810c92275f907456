"""`winnow forecast`: the next forecasts from the files, with what earlier runs have learnt."""
