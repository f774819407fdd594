<!-- Mitsubishi PA10-7C, upright at zero. Links of 0.315, 0.45, 0.50 and 0.08 m.
     No source was found for a 7C's ranges, masses and torque limits, so they are assumed. The first
     two are borrowed from another arm, the later 7CE, whose forearm is 0.48 m and hand 0.07 m, as
     ubi-agni/pa10_7c_description models it. Inertias come from the shapes. -->
<mujoco model="pa10">
  <default>
    <joint axis="0 0 1"/>
    <geom type="capsule" rgba="0.88 0.87 0.82 1"/>
    <default class="pitch"><joint axis="0 1 0"/></default>
    <default class="housing"><geom type="cylinder" mass="0" rgba="0.2 0.36 0.55 1"/></default>
  </default>
  <worldbody>
    <body name="base">
      <geom type="cylinder" fromto="0 0 0 0 0 0.19" size="0.11" mass="6.88"/>
      <body name="shoulder" pos="0 0 0.19">
        <joint name="S1" range="-177 177" actuatorfrcrange="-232 232"/>
        <geom type="cylinder" fromto="0 0 0 0 0 0.125" size="0.09" mass="7.33"/>
        <body name="upper_arm" pos="0 0 0.125">
          <joint name="S2" class="pitch" range="-94 94" actuatorfrcrange="-232 232"/>
          <geom class="housing" fromto="0 -0.11 0 0 0.11 0" size="0.09"/>
          <geom fromto="0 0 0 0 0 0.24" size="0.075" mass="10.76"/>
          <body name="upper_arm_roll" pos="0 0 0.27">
            <joint name="S3" range="-174 174" actuatorfrcrange="-100 100"/>
            <geom fromto="0 0 0.02 0 0 0.16" size="0.062" mass="2.97"/>
            <body name="forearm" pos="0 0 0.18">
              <joint name="E1" class="pitch" range="-137 137" actuatorfrcrange="-100 100"/>
              <geom class="housing" fromto="0 -0.085 0 0 0.085 0" size="0.07"/>
              <geom fromto="0 0 0 0 0 0.24" size="0.056" mass="4.86"/>
              <body name="forearm_roll" pos="0 0 0.27">
                <joint name="E2" range="-255 255" actuatorfrcrange="-14.5 14.5"/>
                <geom fromto="0 0 0.02 0 0 0.19" size="0.046" mass="3.08"/>
                <body name="wrist" pos="0 0 0.23">
                  <joint name="W1" class="pitch" range="-165 165" actuatorfrcrange="-14.5 14.5"/>
                  <geom class="housing" fromto="0 -0.06 0 0 0.06 0" size="0.05"/>
                  <geom type="cylinder" fromto="0 0 -0.02 0 0 0.07" size="0.043" mass="3"/>
                  <body name="flange" pos="0 0 0.08">
                    <joint name="W2" range="-255 255" actuatorfrcrange="-14.5 14.5"/>
                    <geom class="housing" fromto="0 0 -0.01 0 0 0" size="0.035" mass="0.12"/>
                    <site name="flange"/>
                  </body>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
</mujoco>
