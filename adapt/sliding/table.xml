<mujoco model="sliding">
  <compiler angle="radian"/>
  <option integrator="implicitfast" cone="elliptic"/>
  <default>
    <geom contype="0" conaffinity="0"/>
    <joint axis="0 0 1" armature="0.05"/>
  </default>
  <worldbody>
    <geom name="table" type="plane" size="2 2 0.1"/>
    <body name="puck" pos="0 0 0.006">
      <freejoint name="puck"/>
      <geom name="puck" type="cylinder" size="0.035 0.006" mass="0.05"/>
      <!-- The rim, as the mallet meets it: between spheres the normal is exact. -->
      <geom name="rim" type="sphere" size="0.035" mass="0"/>
    </body>
    <body name="upper_arm" pos="-0.6 0 0.06">
      <joint name="shoulder"/>
      <geom type="capsule" fromto="0 0 0 0.45 0 0" size="0.025" mass="2"/>
      <body name="forearm" pos="0.45 0 0">
        <joint name="elbow"/>
        <geom type="capsule" fromto="0 0 0 0.45 0 0" size="0.02" mass="1"/>
        <geom name="mallet" type="sphere" pos="0.45 0 -0.054" size="0.035" mass="0.3"/>
      </body>
    </body>
  </worldbody>
  <contact>
    <pair name="slide" geom1="table" geom2="puck" condim="3"/>
    <pair name="strike" geom1="mallet" geom2="rim" condim="1"/>
  </contact>
  <actuator>
    <position name="shoulder" joint="shoulder" kp="4000" kv="70"/>
    <position name="elbow" joint="elbow" kp="1200" kv="20"/>
  </actuator>
</mujoco>
