"""PyTorch's operators, in eager mode on the CPU."""

import torch_attention
import torch_comparisons
import torch_elementwise
import torch_functions
import torch_images
import torch_indexing
import torch_language
import torch_linalg
import torch_movement
import torch_products
import torch_reductions
import torch_statistics

# Importing a family declares its kernels.
FAMILIES = [
    torch_attention,
    torch_comparisons,
    torch_elementwise,
    torch_functions,
    torch_images,
    torch_indexing,
    torch_language,
    torch_linalg,
    torch_movement,
    torch_products,
    torch_reductions,
    torch_statistics,
]
