admissiond:
  policies:
    drivers: {mode: warn}
