<?xml version="1.0"?>
<!-- A six-joint arm with lateral offsets, in the proportions of a UR5. It lies flat at zero, and
     its elbow turns the other way from its shoulder and wrist. -->
<robot name="six_joints">
  <link name="base">
    <collision><origin xyz="0 0 0.04"/><geometry><cylinder radius="0.07" length="0.08"/></geometry></collision>
  </link>
  <link name="shoulder">
    <inertial><mass value="3.7"/><inertia ixx="0.01" iyy="0.01" izz="0.007" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><geometry><sphere radius="0.06"/></geometry></collision>
  </link>
  <link name="upper_arm">
    <inertial><origin xyz="0.21 0 0"/><mass value="8.4"/><inertia ixx="0.015" iyy="0.23" izz="0.23" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.21 0 0"/><geometry><box size="0.46 0.09 0.09"/></geometry></collision>
  </link>
  <link name="forearm">
    <inertial><origin xyz="0.2 0 0"/><mass value="2.3"/><inertia ixx="0.004" iyy="0.05" izz="0.05" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.2 0 0"/><geometry><box size="0.42 0.07 0.07"/></geometry></collision>
  </link>
  <link name="wrist">
    <inertial><mass value="1.2"/><inertia ixx="0.002" iyy="0.002" izz="0.002" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><geometry><sphere radius="0.04"/></geometry></collision>
  </link>
  <link name="hand">
    <inertial><mass value="1.2"/><inertia ixx="0.002" iyy="0.002" izz="0.002" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><geometry><sphere radius="0.04"/></geometry></collision>
  </link>
  <link name="flange">
    <inertial><mass value="0.2"/><inertia ixx="0.0002" iyy="0.0002" izz="0.0002" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <link name="tool0"/>
  <joint name="pan" type="revolute">
    <parent link="base"/><child link="shoulder"/><origin xyz="0 0 0.089"/><axis xyz="0 0 1"/>
    <limit lower="-3.14" upper="3.14" effort="150" velocity="3.14"/>
  </joint>
  <joint name="lift" type="revolute">
    <parent link="shoulder"/><child link="upper_arm"/><origin xyz="0 0.136 0"/><axis xyz="0 1 0"/>
    <limit lower="-3.14" upper="3.14" effort="150" velocity="3.14"/>
  </joint>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/><child link="forearm"/><origin xyz="0.425 -0.12 0"/><axis xyz="0 -1 0"/>
    <limit lower="-2.8" upper="2.8" effort="150" velocity="3.14"/>
  </joint>
  <joint name="wrist_1" type="revolute">
    <parent link="forearm"/><child link="wrist"/><origin xyz="0.392 0.093 0"/><axis xyz="0 1 0"/>
    <limit lower="-3.14" upper="3.14" effort="28" velocity="3.14"/>
  </joint>
  <joint name="wrist_2" type="revolute">
    <parent link="wrist"/><child link="hand"/><origin xyz="0 0 -0.095"/><axis xyz="0 0 -1"/>
    <limit lower="-3.14" upper="3.14" effort="28" velocity="3.14"/>
  </joint>
  <joint name="wrist_3" type="continuous">
    <parent link="hand"/><child link="flange"/><origin xyz="0 0.082 0"/><axis xyz="0 1 0"/>
    <limit effort="28" velocity="3.14"/>
  </joint>
  <joint name="mount" type="fixed">
    <parent link="flange"/><child link="tool0"/><origin rpy="-1.5708 0 0"/>
  </joint>
</robot>
