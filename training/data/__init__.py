"""The photos that training learns from: reading them, cutting their faces, varying them and drawing batches."""
