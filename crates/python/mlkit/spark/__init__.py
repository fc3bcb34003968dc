"""A Spark ML estimator and model, for tables that outgrow one machine.

```python
from mlkit.spark import Estimator

fitted = Estimator(labelCol="late").fit(orders)
fitted.transform(new_orders).select("prediction", "probability").show()
fitted.model.save("late.mlkit")
```
"""

from mlkit.spark._stages import Estimator, Model

__all__ = ["Estimator", "Model"]
