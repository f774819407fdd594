"""Throwing: a policy from kinematics alone, adapted to other physics in few throws."""
