from outpace.dsl.eager import EagerExecutor as SimdExecutor  # noqa
