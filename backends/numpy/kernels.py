"""NumPy's operators. Its bf16 and 8-bit floats belong to ml_dtypes, and are left out."""

import numpy as np
import numpy_elementwise
import numpy_functions
import numpy_linalg
import numpy_movement
import numpy_sorting
import numpy_statistics
import numpy_sums

# Importing a family declares its kernels.
FAMILIES = [
    numpy_elementwise,
    numpy_functions,
    numpy_linalg,
    numpy_movement,
    numpy_sorting,
    numpy_statistics,
    numpy_sums,
]

# Cases overflow on purpose.
np.seterr(all="ignore")
