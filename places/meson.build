sources += files('driver.c')
subdir('sim')
