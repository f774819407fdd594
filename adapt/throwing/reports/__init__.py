"""Pictures of throws and of their results. Others may use `replay.render_replay`."""
