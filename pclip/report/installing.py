"""What the cells that install pclip share, in a chapter and in an assignment."""

# Colab's kernel has imported these already, and upgrading one under it breaks it.
KEEP_LOADED = """loaded = {"numpy": sys.modules.get("numpy"), "pillow": sys.modules.get("PIL")}
    kept = " ".join(f"{name}=={module.__version__}" for name, module in loaded.items() if module)"""
