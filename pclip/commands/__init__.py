"""What each command does with its arguments. Imports are late, so that a mistake is reported before torch loads."""
