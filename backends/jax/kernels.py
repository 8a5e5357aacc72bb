"""JAX's operators, as calls outside `jax.jit` run them."""

import jax_comparisons
import jax_elementwise
import jax_functions
import jax_images
import jax_language
import jax_linalg
import jax_movement
import jax_products
import jax_reductions
import jax_statistics

# Importing a family declares its kernels.
FAMILIES = [
    jax_comparisons,
    jax_elementwise,
    jax_functions,
    jax_images,
    jax_language,
    jax_linalg,
    jax_movement,
    jax_products,
    jax_reductions,
    jax_statistics,
]
