"""Adapt against a real robot, one throw at a time, in a folder that never loses one."""
