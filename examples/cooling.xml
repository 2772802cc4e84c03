<?xml version="1.0"?>
<!-- A fault tree in the Open-PSA format. Cooling is lost if the tank fails, or both trains do. The numbers are illustrative. -->
<opsa-mef>
  <define-fault-tree name="cooling">
    <define-gate name="no_cooling">
      <or><basic-event name="tank"/><and><gate name="train_a"/><gate name="train_b"/></and></or>
    </define-gate>
    <define-gate name="train_a"><or><basic-event name="pump_a"/><basic-event name="valve_a"/></or></define-gate>
    <define-gate name="train_b"><or><basic-event name="pump_b"/><basic-event name="valve_b"/></or></define-gate>
  </define-fault-tree>
  <model-data>
    <define-basic-event name="tank"><float value="1e-5"/></define-basic-event>
    <define-basic-event name="pump_a"><float value="0.02"/></define-basic-event>
    <define-basic-event name="pump_b"><float value="0.02"/></define-basic-event>
    <define-basic-event name="valve_a"><float value="0.001"/></define-basic-event>
    <define-basic-event name="valve_b"><float value="0.001"/></define-basic-event>
  </model-data>
</opsa-mef>
