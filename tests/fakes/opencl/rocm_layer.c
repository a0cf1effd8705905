/* An OpenCL layer that describes each device as ROCm's OpenCL describes a GPU: named by its target,
 * with neither a UUID nor a PCI address. The work is still the real device's. */
#include <CL/cl_layer.h>
#include <string.h>

static const cl_icd_dispatch *next;
static cl_icd_dispatch ours;

static cl_int give(const void *value, size_t size, size_t room, void *out, size_t *size_out)
{
    if (out && room < size)
        return CL_INVALID_VALUE;
    if (out)
        memcpy(out, value, size);
    if (size_out)
        *size_out = size;
    return CL_SUCCESS;
}

static cl_int get_device_info(cl_device_id device, cl_device_info what, size_t room, void *out,
                              size_t *size_out)
{
    static const char name[] = "gfx90a:sramecc+:xnack-";
    static const cl_device_type type = CL_DEVICE_TYPE_GPU;
    switch (what) {
    case CL_DEVICE_NAME:
        return give(name, sizeof name, room, out, size_out);
    case CL_DEVICE_TYPE:
        return give(&type, sizeof type, room, out, size_out);
    case CL_DEVICE_UUID_KHR:
    case CL_DEVICE_PCI_BUS_INFO_KHR:
        return CL_INVALID_VALUE;
    default:
        return next->clGetDeviceInfo(device, what, room, out, size_out);
    }
}

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                      size_t *param_value_size_ret)
{
    static const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    return param_name == CL_LAYER_API_VERSION
               ? give(&version, sizeof version, param_value_size, param_value, param_value_size_ret)
               : CL_INVALID_VALUE;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                   cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
    const cl_uint known = sizeof ours / sizeof ours.clGetDeviceInfo;
    next = target_dispatch;
    ours.clGetDeviceInfo = get_device_info;
    *num_entries_ret = num_entries < known ? num_entries : known;
    *layer_dispatch_ret = &ours;
    return CL_SUCCESS;
}
