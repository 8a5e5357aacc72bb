"""JAX's operators, as calls outside `jax.jit` run them."""

import jax_elementwise
import jax_language
import jax_linalg
import jax_movement
import jax_products
import jax_reductions

# Importing a family declares its kernels.
FAMILIES = [jax_movement, jax_elementwise, jax_reductions, jax_products, jax_linalg]
FAMILIES += [jax_language]
