"""A plain rclpy node for the bridge to talk to. It reports what it hears on /heard."""

import time

import rclpy
from control_msgs.action import GripperCommand
from geometry_msgs.msg import Twist
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import String
from std_srvs.srv import SetBool

rclpy.init()
node = rclpy.create_node("peer")
heard = node.create_publisher(String, "/heard", 100)
joints = node.create_publisher(JointState, "/best_effort", qos_profile_sensor_data)
latch = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
picture = Image(height=480, width=640, data=bytes(range(256)) * 3600)
node.create_publisher(Image, "/latched", latch).publish(picture)


def report(text):
    heard.publish(String(data=text))


def beat():
    report("beat")
    joints.publish(JointState(name=["a"], position=[0.5]))


def switch(request, response):
    response.success, response.message = request.data, repr(time.time())
    return response


def grip(handle):
    """Position 1 succeeds and 2 aborts. Any other goes on until it is cancelled."""
    {1: handle.succeed, 2: handle.abort}.get(handle.request.command.position, handle.canceled)()
    return GripperCommand.Result(position=7.0)


def begin(handle):
    report("goal")
    if handle.request.command.position in (1, 2):
        handle.execute()


def cancel(handle):
    report("cancel")
    return CancelResponse.ACCEPT


node.create_timer(0.05, beat)
node.create_subscription(Twist, "/cmd_vel", lambda twist: report(f"speed {twist.linear.x}"), 10)
node.create_service(SetBool, "/switch", switch)
ActionServer(
    node,
    GripperCommand,
    "/grip",
    grip,
    goal_callback=lambda g: GoalResponse.REJECT if g.command.position < 0 else GoalResponse.ACCEPT,
    handle_accepted_callback=begin,
    cancel_callback=cancel,
)
rclpy.spin(node)
