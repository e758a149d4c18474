"""A small real SYCL program. On the rig its values mean nothing, because no kernel computes."""

import dpctl
import dpnp

print([device.name for device in dpctl.get_devices(backend="level_zero")], flush=True)
for properties in ([], ["in_order", "enable_profiling"]):
    queue = dpctl.SyclQueue("level_zero:gpu", property=properties)
    values = dpnp.arange(1024, dtype="f4", sycl_queue=queue)
    total = (dpnp.sin(values) + values).sum()
    queue.wait()
    print(properties, float(total), flush=True)
