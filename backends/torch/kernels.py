"""PyTorch's operators, in eager mode on the CPU."""

import torch_attention
import torch_elementwise
import torch_language
import torch_linalg
import torch_movement
import torch_products
import torch_reductions

# Importing a family declares its kernels.
FAMILIES = [torch_movement, torch_elementwise, torch_reductions, torch_products, torch_linalg]
FAMILIES += [torch_language, torch_attention]
