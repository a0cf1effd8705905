#include "facts/frameworks.h"

#include <string.h>

const gr_framework gr_frameworks[] = {
    {"torch", "PyTorch", "-m torch.utils.collect_env", "torch pytorch",
     .shared_libraries = "cudnn cudss cusparselt nccl nvshmem", .always_brings_libraries = true},
    {"jax", "JAX", "-c \"import jax; jax.print_environment_info()\"", "jax",
     .compiles_as_it_runs = true, .shared_libraries = "cudnn nccl nvshmem"},
    {"tensorflow", "TensorFlow",
     "-c \"import tensorflow as tf; print(tf.__version__, "
     "tf.config.list_physical_devices('GPU'))\"",
     "tensorflow tensorflow-cpu tensorflow-gpu tensorflow-intel tensorflow-cpu-aws "
     "tensorflow-macos "
     "tensorflow-rocm tensorflow-base tf-nightly tf-nightly-cpu tf-nightly-gpu",
     .shared_libraries = "cudnn nccl"},
    {"xgboost", "XGBoost",
     "-c \"import xgboost; print(xgboost.__version__, xgboost.build_info())\"",
     "xgboost xgboost-cpu xgboost-cu1* py-xgboost", .shared_libraries = "nccl",
     .always_brings_libraries = true},
    {"lightgbm", "LightGBM", "-m pip show lightgbm", "lightgbm"},
    {"cupy", "CuPy", "-c \"import cupy; cupy.show_config()\"",
     "cupy cupy-core cupy-cuda* cupy-rocm* amd-cupy", .compiles_as_it_runs = true},
    {"onnxruntime", "ONNX Runtime",
     "-c \"import onnxruntime as ort; print(ort.__version__, ort.get_available_providers())\"",
     "onnxruntime onnxruntime-gpu onnxruntime-directml onnxruntime-openvino onnxruntime-rocm "
     "onnxruntime-migraphx onnxruntime-training",
     .shared_libraries = "cudnn"},
    {NULL},
};

static const char related_packages[] =
    "torchvision torchaudio xformers triton pytorch-* libtorch cpuonly jaxlib jax-cuda* jax-rocm* "
    "jax-metal tensorflow-metal libxgboost py-xgboost-* -py-xgboost-mutex liblightgbm nvidia-* "
    "cuda-* cudatoolkit cudnn nccl rocm* amd-torch-* numpy";

static const char related_variables[] =
    "CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER CUDA_HOME CUDA_PATH CUDA_FORCE_PTX_JIT CUDA_DISABLE_* "
    "NVIDIA_VISIBLE_DEVICES NVIDIA_DRIVER_CAPABILITIES HIP_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES "
    "GPU_DEVICE_ORDINAL HSA_OVERRIDE_GFX_VERSION* LD_LIBRARY_PATH LD_PRELOAD JAX_PLATFORMS "
    "JAX_PLATFORM_NAME JAX_CUDA_VISIBLE_DEVICES OCL_ICD_VENDORS NCCL_SOCKET_IFNAME SLURM_JOB_ID "
    "SLURM_JOB_GPUS SLURM_STEP_GPUS SLURM_GPUS_ON_NODE PIP_INDEX_URL PIP_EXTRA_INDEX_URL UV_INDEX "
    "UV_INDEX_URL UV_EXTRA_INDEX_URL UV_DEFAULT_INDEX UV_TORCH_BACKEND UV_INDEX_STRATEGY "
    "CONDA_OVERRIDE_CUDA GPUREADY_PYTHON GPUREADY_TORCH_INDEX";

/* Runs for every installed package, so it looks only at patterns with the right first letter. */
static bool matches_any(const char *patterns, const char *name)
{
    if (!name || !name[0])
        return false;
    for (const char *at = patterns; (at = strchr(at, name[0])); at++) {
        if (at != patterns && at[-1] != ' ')
            continue;
        size_t length = strcspn(at, " *");
        if (strncmp(at, name, length) == 0 && (at[length] == '*' || !name[length]))
            return true;
    }
    return false;
}

const gr_framework *gr_find_framework(const char *name)
{
    for (const gr_framework *framework = gr_frameworks; framework->name; framework++)
        if (gr_equals(framework->name, name))
            return framework;
    return NULL;
}

const gr_framework *gr_framework_of_distribution(const char *distribution)
{
    for (const gr_framework *framework = gr_frameworks; framework->name; framework++)
        if (matches_any(framework->distributions, distribution))
            return framework;
    return NULL;
}

bool gr_package_matters(const char *normalised_name)
{
    return gr_framework_of_distribution(normalised_name) ||
           matches_any(related_packages, normalised_name);
}

bool gr_variable_matters(const char *name)
{
    return matches_any(related_variables, name);
}
