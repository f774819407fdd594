<!-- A made-up arm of seven joints on soft position servos, with two fingers. -->
<mujoco model="seven_joints">
  <compiler angle="radian"/>
  <option integrator="implicitfast"/>
  <default>
    <joint armature="0.1" damping="0.5" range="-2.9 2.9"/>
    <geom type="capsule" size="0.045" density="1500"/>
    <position kp="2500" kv="160" forcerange="-110 110"/>
    <default class="pitch"><joint axis="0 1 0" range="-2.1 2.1"/></default>
    <default class="wrist"><position kp="600" kv="40" forcerange="-25 25"/></default>
    <default class="finger">
      <joint type="slide" range="0 0.04" damping="20"/>
      <geom type="box" size="0.01 0.004 0.03" pos="0 0 0.03"/>
    </default>
  </default>
  <worldbody>
    <body name="base">
      <geom type="cylinder" size="0.08 0.05" pos="0 0 0.05"/>
      <body name="column" pos="0 0 0.1">
        <joint name="a1"/><geom fromto="0 0 0.05 0 0 0.22"/>
        <body name="shoulder" pos="0 0 0.22">
          <joint name="a2" class="pitch"/><geom fromto="0 0 0 0 0 0.17"/>
          <body name="upper_arm" pos="0 0 0.17">
            <joint name="a3"/><geom fromto="0 0 0 0 0 0.19"/>
            <body name="elbow" pos="0 0 0.19">
              <joint name="a4" class="pitch"/><geom fromto="0 0 0 0 0 0.17" size="0.04"/>
              <body name="forearm" pos="0 0 0.17">
                <joint name="a5"/><geom fromto="0 0 0 0 0 0.18" size="0.035"/>
                <body name="wrist" pos="0 0 0.18">
                  <joint name="a6" class="pitch"/><geom fromto="0 0 0 0 0 0.09" size="0.03"/>
                  <body name="hand" pos="0 0 0.11">
                    <joint name="a7"/><geom type="box" size="0.02 0.07 0.025" pos="0 0 0.025"/>
                    <body name="left" pos="0 0.004 0.05">
                      <joint name="left_finger" class="finger" axis="0 1 0"/><geom class="finger"/>
                    </body>
                    <body name="right" pos="0 -0.004 0.05">
                      <joint name="right_finger" class="finger" axis="0 -1 0"/><geom class="finger"/>
                    </body>
                  </body>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <equality><joint joint1="right_finger" joint2="left_finger"/></equality>
  <actuator>
    <position joint="a1"/><position joint="a2"/><position joint="a3"/><position joint="a4"/>
    <position joint="a5" class="wrist"/><position joint="a6" class="wrist"/>
    <position joint="a7" class="wrist"/>
  </actuator>
</mujoco>
