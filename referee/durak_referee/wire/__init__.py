"""The bytes between the referee and a bot. Tests hold them equal to the generated code's."""
