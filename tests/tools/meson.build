test('berth-info', find_program('berth_info.py'), args: berth_info, protocol: 'tap')
