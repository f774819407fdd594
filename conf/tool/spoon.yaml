kind: spoon
