"""The jobs of the commands that train: from a config, through training, to a folder and a tracker."""
