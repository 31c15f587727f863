<?xml version="1.0" encoding="utf-8"?>
<Analyzer>
  <Jobs>
    <Methods>
      <li>inspections.rounds.Rounds:give_inspection</li>
      <li>inspections.rounds.Rounds:grow_table</li>
    </Methods>
    <Types>
      <li>tickwright_colony.jobs.Jobs</li>
    </Types>
  </Jobs>
</Analyzer>
