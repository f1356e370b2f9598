"""A session: a folder with everything that the engine was given and gave, and the models that ran."""
