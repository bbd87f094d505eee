<?xml version="1.0" encoding="UTF-8"?>
<!-- Two nodes, each with a GPU. NVLink joins those. -->
<topology version="2.0">
  <object type="Machine" cpuset="0x3" complete_cpuset="0x3" nodeset="0x3" complete_nodeset="0x3" allowed_cpuset="0x3" allowed_nodeset="0x3">
    <object type="Package" os_index="0" cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1">
      <object type="NUMANode" os_index="0" gp_index="7" cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1" local_memory="8192">
        <page_type size="4096" count="2"/>
      </object>
      <object type="L2Cache" cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1" cache_size="1024" depth="2" cache_type="0">
        <object type="PU" os_index="0" cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1"/>
      </object>
      <object type="Bridge" bridge_type="0-1" depth="0" bridge_pci="0000:[01-01]">
        <object type="PCIDev" gp_index="100" pci_busid="0000:01:00.0" pci_type="0302 [10de:20b0] [10de:134f] a1" pci_link_speed="31.5">
          <object type="OSDev" gp_index="101" name="cuda0" osdev_type="5">
            <info name="GPUModel" value="A100-40GB"/>
          </object>
        </object>
      </object>
    </object>
    <object type="Group" kind="1" subkind="0" cpuset="0x2" complete_cpuset="0x2" nodeset="0x2" complete_nodeset="0x2">
      <object type="NUMANode" os_index="1" cpuset="0x2" complete_cpuset="0x2" nodeset="0x2" complete_nodeset="0x2" local_memory="8192">
        <page_type size="4096" count="2"/>
      </object>
      <object type="L2Cache" cpuset="0x2" complete_cpuset="0x2" nodeset="0x2" complete_nodeset="0x2" cache_size="1024" depth="2" cache_type="0">
        <object type="PU" os_index="1" cpuset="0x2" complete_cpuset="0x2" nodeset="0x2" complete_nodeset="0x2"/>
      </object>
      <object type="Bridge" bridge_type="0-1" depth="0" bridge_pci="0000:[81-81]">
        <object type="PCIDev" gp_index="110" pci_busid="0000:81:00.0" pci_type="0302 [10de:20b0] [10de:134f] a1" pci_link_speed="31.5">
          <object type="OSDev" gp_index="111" name="cuda1" osdev_type="5">
            <info name="GPUModel" value="A100-40GB"/>
          </object>
        </object>
      </object>
    </object>
    <object type="Misc" name="note">
      <userdata name="mine" length="2">hi</userdata>
    </object>
  </object>
  <distances2 type="OSDev" nbobjs="2" kind="9" name="NVLinkBandwidth" indexing="gp">
    <indexes length="8">101 111 </indexes>
    <u64values length="16">0 50000 50000 0 </u64values>
  </distances2>
  <distances2hetero nbobjs="2" kind="25" name="XGMIBandwidth">
    <indexes length="20">OSDev:101 OSDev:111 </indexes>
    <u64values length="8">0 1 1 0 </u64values>
  </distances2hetero>
  <support name="discovery.pu"/>
  <memattr name="Bandwidth" flags="5">
    <memattr_value target_obj_type="NUMANode" target_obj_gp_index="7" value="9" initiator_cpuset="0x1"/>
  </memattr>
  <cpukind cpuset="0x3" forced_efficiency="0">
    <info name="CoreType" value="Big"/>
  </cpukind>
</topology>
