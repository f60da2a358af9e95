"""The hosted ladder: takes uploads, schedules matches and keeps the boards."""
