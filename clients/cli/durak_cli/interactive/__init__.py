"""Games that are refereed inside the command, for a person to play, watch or debug."""
